"""Builds short manifests, in which a busybox shell script plays the app. Keywords are Kubernetes' own field names."""

import shlex

PORT = 7070
HEALTH = "/alive"
HANDLER = "/cgi-bin/status"
IDLE = "sleep inf & wait"


def say(*lines):
    return f"printf '%s\\n' {shlex.join(lines)}"


def pause(seconds):
    """Unlike a plain sleep, lets the shell act on SIGTERM at once."""
    return f"sleep {seconds} & wait $!"


def burn(centiseconds):
    """Spends CPU time, not wall time, so that a faster or busier machine changes nothing."""
    ticks = "read -r _ _ _ _ _ _ _ _ _ _ _ _ _ user system _ </proc/self/stat"
    return f"until {ticks}; [ $((user + system)) -ge {centiseconds} ]; do :; done"


def unless_killed(command):
    """Lingers after the kill: containerd can miss the OOM event of a container that ends at once."""
    return f"{command} || {{ sleep 1; exit 137; }}"


def listen(port=PORT, *, host="0.0.0.0", handler=None, password=False):
    """Starts a server in the background. It answers HEALTH, and runs the script `handler` for HANDLER."""
    steps = ["mkdir -p /tmp/www/cgi-bin", f"echo fine >/tmp/www{HEALTH}", "touch /tmp/httpd.conf"]
    if handler:
        steps += [f"{say('#!/bin/sh', handler)} >/tmp/www{HANDLER}", f"chmod +x /tmp/www{HANDLER}"]
    if password:
        steps.append("echo /:operator:sesame >/tmp/httpd.conf")
    steps.append(say(f'level=info msg="accepting connections" addr={host}:{port}'))
    return "; ".join([*steps, f"httpd -f -p {host}:{port} -h /tmp/www -c /tmp/httpd.conf & true"])


def respond(status):
    return f"printf 'HTTP/1.1 {status}\\r\\n\\r\\n'"


def probe(**fields):
    """The timeout is long, so that a busy test machine adds no failures of its own."""
    return {"periodSeconds": 2, "timeoutSeconds": 5, **fields}


def http(path=HEALTH, port=PORT, scheme="HTTP", **timing):
    return probe(httpGet={"path": path, "port": port, "scheme": scheme}, **timing)


def container(*steps, on_sigterm=143, **fields):
    """Runs the steps in order. With `on_sigterm=None` it ignores SIGTERM, as any PID 1 with no handler does."""
    trap = [] if on_sigterm is None else [f"trap 'exit {on_sigterm}' TERM"]
    return {
        "name": "main",
        "image": "busybox:1.35",
        "command": ["sh", "-c", "\n".join([*trap, *steps])],
        "ports": [{"name": "api", "containerPort": PORT}],
        "resources": {"requests": {"cpu": "8m", "memory": "12Mi"}},
        **fields,
    }


def server(*boot, **fields):
    """A container that does `boot`, and then serves for ever."""
    return container(*boot, listen(), IDLE, **{"readinessProbe": http(), **fields})


def manifest(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": {"app": name}}, **fields}


def pod_spec(containers, fields):
    return {"terminationGracePeriodSeconds": 2, "containers": list(containers), **fields}


def pod(name, *containers, **fields):
    return manifest("v1", "Pod", name, spec=pod_spec(containers, fields))


def deployment(name, *containers, replicas=1, **fields):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(containers, fields)}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return manifest("apps/v1", "Deployment", name, spec=spec)


def service(name, targetPort="api", **fields):
    spec = {"selector": {"app": name}, "ports": [{"port": 80, "targetPort": targetPort}], **fields}
    return manifest("v1", "Service", name, spec=spec)
