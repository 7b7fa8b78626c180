site_name: cpmsolve
strict: true
exclude_docs: hooks.py
hooks: [docs/hooks.py]

theme:
  name: readthedocs
  navigation_depth: 2

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            heading_level: 3
            inherited_members: true
            members: false  # api.md lists the public ones
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Start: index.md
  - Jobs: [matching.md, milp.md, requests.md, paper.md, shell.md]
  - Guide: [games.md, learners.md, gain.md, study.md, simulation.md, your-learner.md]
  - Reference: [api.md, command-line.md, oracles.md, assignment.md, milp-oracle.md, tables.md, storage.md, method.md]
  - More: [benchmarks.md, examples/README.md, CHANGELOG.md, architecture.md]
