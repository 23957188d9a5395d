"""The parts of the website. `build_site.py` puts them together."""
