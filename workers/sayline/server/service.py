"""All that the routes share: the models, the dispatcher, the sockets and the metrics."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from sayline.server.dispatcher import Dispatcher
from sayline.server.models import Models
from sayline.server.recorder import Recorder
from sayline.server.sockets import Sockets
from sayline.worker.monitoring import MessageCounts


class Service(Collector):
    """A running server's parts. Its gauges are read from them when it is scraped."""

    def __init__(
        self, models: Models, max_streams: int, flush_after: float, recorder: Recorder | None = None
    ) -> None:
        self.models = models
        self.registry = CollectorRegistry()
        self.dispatcher = Dispatcher(models.handlers, MessageCounts(self.registry), recorder)
        self.sockets = Sockets(self.dispatcher, max_streams, flush_after)
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def use(self, models: Models) -> None:
        """Answer with reloaded models from now on."""
        self.models = models
        self.dispatcher.use_generators(models.handlers["nlg"])

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("sayline_open_streams", "Open WebSockets.", len(self.sockets))
        models = GaugeMetricFamily("sayline_model_info", "The models in use.", labels=["model"])
        for model in self.models.ids:
            models.add_metric([model], 1)
        yield models
