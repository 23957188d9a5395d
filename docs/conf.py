"""Sphinx settings for `make site`."""

project = html_title = "rankknn-lite"
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.mathjax",
    "sphinx-mathjax-offline",
]
myst_enable_extensions = ["dollarmath", "attrs_inline"]
myst_heading_anchors = 3
nb_code_prompt_show = nb_code_prompt_hide = "Code"
nb_execution_mode = "off"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
default_role = "code"
html_theme = "furo"
html_show_copyright = False
html_domain_indices = False
html_copy_source = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]
