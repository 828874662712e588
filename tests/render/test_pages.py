from kubectl_probedoctor.render.pages import render_page

PAGE = """The probe killed a container
that was still starting.

## Evidence
- a kill by the liveness probe, with no startup
  probe
- exit 143

## Remedy
Add one:

```yaml
startupProbe:

  # long enough for the slowest boot that was seen
  failureThreshold: 60
```
"""


def test_prose_is_rewrapped_and_code_is_left_alone():
    assert render_page(PAGE, width=40, color=False) == (
        "The probe killed a container that was\n"
        "still starting.\n"
        "\n"
        "Evidence\n"
        "  - a kill by the liveness probe, with\n"
        "    no startup probe\n"
        "  - exit 143\n"
        "\n"
        "Remedy\n"
        "  Add one:\n"
        "\n"
        "    startupProbe:\n"
        "\n"
        "      # long enough for the slowest boot that was seen\n"
        "      failureThreshold: 60\n"
    )


def test_headings_are_bold_in_colour():
    assert "\x1b[1mRemedy\x1b[0m" in render_page(PAGE, width=80, color=True)
