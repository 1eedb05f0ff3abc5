title: Improving on the MLE
author: the maintainers of this companion
only_build_toc_files: true
exclude_patterns: [_build, ".*", "**.ipynb_checkpoints"]

repository:
  # The one place for the repository's address. Setting it turns on the Binder and source links.
  url: ""
  branch: main

execute:
  execute_notebooks: "off" # book/_ext/execution.py executes them, in parallel
  timeout: 600
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [book/references.bib]

latex:
  use_jupyterbook_latex: false # pdf_layout does its work
  latex_documents:
    targetname: improving-on-the-mle.tex
    author: An executable companion to the paper of\\ Shinto Eguchi and Takemi Yanagimoto

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx.ext.viewcode
    - sphinx-mathjax-offline
    - sphinx_proof
  local_extensions:
    chapter_layout: book/_ext
    citation_style: book/_ext
    claim_marks: book/_ext
    claim_pages: book/_ext
    cross_references: book/_ext
    downloads: book/_ext
    execution: book/_ext
    pdf_layout: book/_ext
    quotations: book/_ext
    theme_setup: book/_ext
    verification_record: book/_ext
  config:
    language: en
    # These start first, so that no core is idle while the last notebook finishes.
    slow_notebooks: [book/15-regression, book/18-lifetimes]
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_use_param: false
    napoleon_use_ivar: true
    napoleon_attr_annotations: false
    # Types in docstrings belong to other projects, whose inventories are on the network.
    nitpick_ignore_regex: [["py:class", ".*"]]
    bibtex_reference_style: round
    bibtex_default_style: plain
    # Equations carry the paper's numbers; theorems and figures are counted through the book.
    math_numfig: false
    numfig_secnum_depth: 0
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
    copybutton_prompt_text: '>>> |\.\.\. ?|\$ '
    copybutton_prompt_is_regexp: true
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js, claim-filter.js, search.js]
    html_domain_indices: false
    html_copy_source: false
    html_favicon: book/_static/favicon.svg
    html_show_copyright: false
    html_sidebars: {"**": [navbar-logo.html, sbt-sidebar-nav.html]} # search is in the header
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []
      use_download_button: false # downloads has its own
      use_fullscreen_button: false
      footer_content_items: []
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
    latex_engine: xelatex
    latex_additional_files: [book/_latex/companion.sty]
    latex_domain_indices: false
    latex_table_style: [booktabs]
    latex_use_xindy: false
    latex_elements:
      papersize: a4paper
      pxunit: 0.56bp
      sphinxsetup: hmargin=2.7cm, vmargin={2.6cm, 2.1cm}
      extraclassoptions: oneside
      figure_align: H
      fontpkg: ""
      fncychap: ""
      makeindex: ""
      printindex: ""
      preamble: \usepackage{companion}
