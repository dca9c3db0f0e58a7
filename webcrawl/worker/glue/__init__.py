"""The glue between the worker and Scrapy's engine, requests and responses."""
