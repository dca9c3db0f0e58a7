"""An HTTP/1.1 client for archiving.

The general clients normalise response heads, reject ones that browsers accept, and throw away
a body that ends early. An archive needs the bytes as they came.
"""
