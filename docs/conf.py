"""Sphinx settings for `make site`."""

project = html_title = "rankknn-lite"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.mathjax",
    "sphinx-mathjax-offline",
]
# build_site.py turns each notebook into Markdown under its own name, so that links to it work.
source_suffix = {".rst": "restructuredtext", ".md": "markdown", ".ipynb": "markdown"}
exclude_patterns = ["docs/website", "benchmarks", "rankknn_lite", "tests"]
myst_enable_extensions = ["dollarmath", "attrs_inline"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
# Otherwise every formula is a stop for the Tab key.
mathjax3_config = {"options": {"menuOptions": {"settings": {"inTabOrder": False}}}}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"
default_role = "code"
html_theme = "furo"
html_show_copyright = False
html_domain_indices = False
html_use_index = False
html_copy_source = False
html_static_path = ["website/static"]
html_css_files = ["site.css"]
html_js_files = ["site.js"]
