# `make dist` writes `version` and `platforms`. In krew's index, this file is named probedoctor.yaml.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: probedoctor
spec:
  version: v0.2.0
  shortDescription: Find the root cause of a failing pod or alert
  description: |
    Names the one cause of a failing pod, rollout, Service, route, Job, node or
    alert. It shows the chain from that cause to the symptom, the evidence for
    each link, what it ruled out, and the fixes.
    It only reads, and needs nothing installed in the cluster.
  caveats: |
    For shell completion, save these lines as an executable file named
    kubectl_complete-probedoctor on your PATH:

      #!/bin/sh
      exec kubectl probedoctor __complete "$@" 2>/dev/null </dev/null
  platforms:
  - selector:
      matchLabels:
        os: linux
        arch: amd64
    uri: https://example.com/kubectl-probedoctor/releases/download/v0.2.0/kubectl-probedoctor_v0.2.0_linux_amd64.tar.gz
    sha256: 0271279ea1ba8464b062b964ddfd85bf34244a9e8e9e05a576fff15f45a0ad1e
    bin: kubectl-probedoctor
