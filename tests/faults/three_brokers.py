"""A cluster that can lose a broker: three copies of everything, of which two must be in sync."""

from contextlib import ExitStack, contextmanager

from deploy.broker.launcher import HOST, MissingError, Node, free_ports, new_cluster_id, single_node
from tests.faults.progress import open_admin
from tests.support import missing

IDS = (1, 2, 3)
REPLICATED = {
    "default.replication.factor": "3",
    "min.insync.replicas": "2",
    "offsets.topic.replication.factor": "3",
    "transaction.state.log.replication.factor": "3",
    "transaction.state.log.min.isr": "2",
    "transaction.state.log.num.partitions": "3",  # so that every broker coordinates transactions
}


@contextmanager
def three_brokers(folder):
    """Yield the ready nodes by id, and their addresses."""
    ports = free_ports(2 * len(IDS))
    clients, controllers = (dict(zip(IDS, ports[half::2], strict=True)) for half in (0, 1))
    voters = ",".join(f"{each}@{HOST}:{port}" for each, port in controllers.items())
    cluster_id, nodes = new_cluster_id(), {}
    with ExitStack() as running:
        for each in IDS:
            own = {"node.id": str(each), "controller.quorum.voters": voters}
            properties = single_node(clients[each], controllers[each]) | REPLICATED | own
            home = folder / f"broker-{each}"
            home.mkdir()
            try:
                nodes[each] = running.enter_context(Node(home, properties, cluster_id))
            except MissingError as error:
                missing(error)
            running.callback(nodes[each].process.kill)  # a clean stop would wait for a quorum
        for node in nodes.values():
            node.wait_until_ready()
        yield nodes, ",".join(f"{HOST}:{port}" for port in clients.values())


def group_coordinator(servers):
    """The id of the broker that the workers can least do without."""
    with open_admin(servers) as admin:
        [offsets] = admin.describe_topics(["__consumer_offsets"])
    [partition] = offsets["partitions"]
    return partition["leader_id"]
