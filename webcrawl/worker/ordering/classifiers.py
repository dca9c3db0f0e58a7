"""Keeping the link classifier: in the job's file, and in a fleet pooled through the store."""

from pathlib import Path

from webcrawl.core.errors import UserError
from webcrawl.frontier.contract import Store
from webcrawl.frontier.state import Table
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.repository.job import Job, write_whole

# Each worker's classifier, with the topic that it has learnt.
_CLASSIFIERS = Table("classifiers", Classifier.decode, lambda pair: pair[0].encode(pair[1]))


def read_classifier(path: Path) -> tuple[Classifier, str]:
    """From its file, or from the job that holds that. It comes with its topic."""
    path = Job(path).classifier_path if path.is_dir() else path
    try:
        return Classifier.decode(path.read_text())
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it holds something else"
        raise UserError(
            f"The link classifier {path} cannot be read: {cause}. A crawl with a topic leaves "
            "one in its job directory."
        ) from None


def first_classifier(job: Job, topic: str, named: str | None) -> Classifier:
    """The job's own, unless that has learnt another topic."""
    if job.classifier_path.exists():
        classifier, its_topic = read_classifier(job.classifier_path)
        if its_topic == topic:
            return classifier
    return read_classifier(Path(named))[0] if named else Classifier()


def save(classifier: Classifier, job: Job, topic: str) -> None:
    write_whole(job.classifier_path, classifier.encode(topic))


def pooled(classifier: Classifier, store: Store, worker: str, topic: str) -> Classifier:
    _CLASSIFIERS.write(store, {worker: (classifier, topic)})
    theirs = _CLASSIFIERS.read(store).values()
    return Classifier.mean([one for one, its_topic in theirs if its_topic == topic])
