"""Puts the objects of a shape into an API server or a file."""

from datetime import datetime
from typing import Protocol

from benchmarks import objects
from benchmarks.objects import Json
from benchmarks.shapes import Shape


class Store(Protocol):
    def create(self, new: Json, status: Json | None = None) -> Json:
        """Returns it as stored, with its uid."""


def add_workload(store: Store, shape: Shape, index: int, now: datetime) -> None:
    replicas = shape.replicas_of(index)
    deployment = store.create(objects.deployment(index, replicas))
    replica_set = store.create(objects.replica_set(deployment))
    store.create(objects.service(deployment))
    pods = []
    for replica in replicas:
        pod = objects.pod(replica, replica_set)
        pods.append(pod := store.create(pod, objects.pod_status(pod, replica, now)))
        for event in objects.events(pod, replica, now):
            store.create(event)
    store.create(objects.endpoint_slice(deployment, pods, replicas))
