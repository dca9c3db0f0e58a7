"""A prefix in an S3 bucket, as a place that keeps objects."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from webcrawl.repository.storage.objects import StorageError

# These are Scrapy's settings for S3, by boto3's names. Without them, boto3 looks where it always
# does: in the environment, in ~/.aws, and at the role of the machine.
_SETTINGS = {
    "aws_access_key_id": "AWS_ACCESS_KEY_ID",
    "aws_secret_access_key": "AWS_SECRET_ACCESS_KEY",
    "aws_session_token": "AWS_SESSION_TOKEN",
    "endpoint_url": "AWS_ENDPOINT_URL",
    "region_name": "AWS_REGION_NAME",
}
_CONFIG = Config(
    connect_timeout=5,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 2},
    # Many servers other than Amazon's do not know the checksums that boto3 sends by default.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
# Threads of its own would keep a worker from exiting while the server hangs.
_TRANSFER = TransferConfig(
    use_threads=False, multipart_threshold=128 * 1024**2, preferred_transfer_client="classic"
)
_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what they may do"
_CAUSES = {
    "AccessDenied": f"access is denied. {_KEYS}",
    "InvalidAccessKeyId": f"the server does not know the access key. {_KEYS}",
    "SignatureDoesNotMatch": f"the secret key is wrong. {_KEYS}",
    "NoSuchBucket": "there is no such bucket. Make it first",
}


class Bucket:
    def __init__(self, location: str, settings: Mapping[str, Any]) -> None:
        self._bucket, _, prefix = location.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        for name in ("boto3", "botocore", "s3transfer"):  # Their debugging output holds tokens.
            logging.getLogger(name).setLevel(logging.WARNING)
        given = {theirs: settings.get(ours) or None for theirs, ours in _SETTINGS.items()}
        with _translated():
            self._client = boto3.Session().client("s3", config=_CONFIG, **given)

    def put(self, name: str, content: IO[bytes]) -> None:
        with _translated():
            self._client.upload_fileobj(
                content, self._bucket, self._prefix + name, Config=_TRANSFER
            )

    def get(self, name: str, into: IO[bytes]) -> bool:
        with _translated():
            try:
                found = self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)
            except self._client.exceptions.NoSuchKey:
                return False
            into.writelines(found["Body"].iter_chunks(1024**2))
        return True

    def names(self, folder: str, after: str = "") -> list[str]:
        start = f"{self._prefix}{folder}/"
        asked = {"Bucket": self._bucket, "Prefix": start, "Delimiter": "/"}
        asked |= {"StartAfter": start + after} if after else {}
        found = []
        with _translated():
            for page in self._client.get_paginator("list_objects_v2").paginate(**asked):
                found += [one["Key"] for one in page.get("Contents", ())]
                found += [one["Prefix"] for one in page.get("CommonPrefixes", ())]
        return sorted(filter(None, (key.removeprefix(start).rstrip("/") for key in found)))


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except NoCredentialsError:
        raise StorageError(
            "no credentials were found. Give them in AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or in ~/.aws/credentials"
        ) from None
    except ClientError as error:
        said = error.response.get("Error", {})
        cause = _CAUSES.get(said.get("Code")) or f"{said.get('Message')} ({said.get('Code')})"
        raise StorageError(cause) from None
    except (BotoCoreError, Boto3Error, ValueError) as error:
        raise StorageError(" ".join(str(error).split()).rstrip(".")) from None
