# webcrawl without a browser. docs/deployment.md shows how to run it, and how to add one.
FROM python:3.13-slim

COPY pyproject.toml README.md requirements.txt /source/
COPY webcrawl /source/webcrawl
RUN pip install --no-cache-dir --constraint /source/requirements.txt '/source[s3]' \
    && rm -r /source \
    && useradd --create-home crawler \
    && install --directory --owner crawler /storage

USER crawler
WORKDIR /home/crawler
ENTRYPOINT ["webcrawl"]
CMD ["--help"]
