"""A worker's part in a crawl with a topic: what it learns from each page."""

import logging
import time
from pathlib import Path

from webcrawl.core.containers import Recent
from webcrawl.core.errors import UserError
from webcrawl.core.files import write_whole
from webcrawl.core.outcomes import Outcome, Role
from webcrawl.core.text_files import decode_file
from webcrawl.documents.model import Document
from webcrawl.frontier.contract import Store
from webcrawl.frontier.host import Host
from webcrawl.frontier.state import Table
from webcrawl.policy.entry import Entry
from webcrawl.policy.topics.classifier import Classifier
from webcrawl.policy.topics.features import LinkFeatures, TopicScore
from webcrawl.policy.topics.harvest import Harvest
from webcrawl.policy.topics.relevance import score_topic
from webcrawl.repository.job import Job
from webcrawl.repository.visit import Visit
from webcrawl.urls.canonical import fingerprint
from webcrawl.worker.dispatcher import Dispatcher
from webcrawl.worker.ordering import examples
from webcrawl.worker.parsing.messages import Reading
from webcrawl.worker.plan import Plan

logger = logging.getLogger(__name__)

_WAIT_FOR_EXAMPLES = 60.0
_PAYOFF_ONE_STEP_ON = 0.5
_INCONCLUSIVE = (Outcome.FAILED, Outcome.REFUSED)

# This holds each worker's classifier, with the topic that it has learnt.
_CLASSIFIERS = Table("classifiers", Classifier.decode, lambda pair: pair[0].encode(pair[1]))


def read_classifier(path: Path) -> tuple[Classifier, str]:
    """Return the classifier and its topic from a file, or from the job that holds the file."""
    path = Job(path).classifier_path if path.is_dir() else path
    try:
        return Classifier.decode(decode_file(path.read_bytes()))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it holds something else"
        raise UserError(
            f"The link classifier {path} cannot be read: {cause}. A crawl with a topic leaves "
            "one in its job directory."
        ) from None


def _first_classifier(job: Job, topic: str, named: str | None) -> Classifier:
    """Return the job's classifier if it has this topic, or else the named one, or a new one."""
    if job.classifier_path.exists():
        classifier, its_topic = read_classifier(job.classifier_path)
        if its_topic == topic:
            return classifier
    return read_classifier(Path(named))[0] if named else Classifier()


class Focus:
    def __init__(self, job: Job, plan: Plan, dispatcher: Dispatcher) -> None:
        self.examples = examples.Examples(plan.options)
        self.is_ready = False  # Until it is, only examples are fetched.
        self.name = " ".join([plan.options.topic, *plan.options.examples]).strip()
        self.classifier = _first_classifier(job, self.name, plan.tuning.classifier)
        self._job = job
        self._tuning = plan.tuning
        self._dispatcher = dispatcher
        self._key = f"harvest {fingerprint(self.name):x}"
        # It maps the URL of a page off the topic to the features of the link that led there.
        self._ways_in: Recent[str, LinkFeatures] = Recent(20_000)
        delays = plan.hosts.longest_delay * len(plan.options.examples)
        self._waits_until = time.monotonic() + _WAIT_FOR_EXAMPLES + delays

    @property
    def awaits_examples(self) -> bool:
        return bool(self.examples.missing) and time.monotonic() < self._waits_until

    def score_topic(self, document: Document) -> TopicScore:
        """Score a page from the catalogue, which has no text around its links."""
        return score_topic(self.examples.topic, document, {})

    def barren(self, entry: Entry, host: Host) -> str | None:
        """Return the evidence if the host is given up for a URL such as this one."""
        harvest = self._harvest(host)
        promising = bool(entry.features and entry.features.name_the_topic)
        if not harvest.is_barren(self._tuning.barren_after, promising=promising):
            return None
        return f"its last {harvest.streak} pages were off the topic, after {harvest.on_topic} on it"

    def learn(self, entry: Entry, host: Host, reading: Reading, visit: Visit | None) -> None:
        if entry.own_history or (visit and visit.outcome is Outcome.REDIRECT):
            return
        if entry.example:
            self._take_example(entry.example, reading.topic_score)
        if entry.role is not Role.PAGE or not visit or visit.outcome in _INCONCLUSIVE:
            return
        if (on_topic := reading.on_topic) is not None:
            host.write(self._key, self._harvest(host).after(on_topic=on_topic))
        if entry.features and self._tuning.learn_links:
            self._train(entry, entry.features, paid_off=bool(on_topic) and not visit.duplicate_of)

    def save(self) -> None:
        write_whole(self._job.classifier_path, self.classifier.encode(self.name))

    def pool(self, ours: Classifier, store: Store, worker: str) -> Classifier:
        """Share this worker's classifier, and return the mean of the fleet's for this topic."""
        _CLASSIFIERS.write(store, {worker: (ours, self.name)})
        theirs = _CLASSIFIERS.read(store).values()
        return Classifier.mean([one for one, topic in theirs if topic == self.name])

    def _train(self, entry: Entry, features: LinkFeatures, *, paid_off: bool) -> None:
        """Train the classifier. A link pays off by half if its page leads to one on the topic."""
        self.classifier.learn(features, float(paid_off))
        if not paid_off:
            self._ways_in[entry.url] = features
        elif way_in := self._ways_in.pop(entry.parent or "", None):
            self.classifier.learn(way_in, _PAYOFF_ONE_STEP_ON)

    def _take_example(self, url: str, topic_score: TopicScore | None) -> None:
        name, profile = examples.name_of(url), (topic_score and topic_score.profile) or {}
        if not profile:
            logger.warning("The example %s gave no text, and is left out.", url)
        self._dispatcher.set_crawl_state(examples.PROFILES.change({name: profile}))
        self.examples.take({name: profile})

    def _harvest(self, host: Host) -> Harvest:
        return Harvest(*host.read(self._key) or ())
