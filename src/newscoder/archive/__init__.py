"""An archive joined with its sheets, from which `sample`, `estimate` and `regress` all start."""
