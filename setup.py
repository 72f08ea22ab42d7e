"""Package metadata, read from settings.ini."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

parser = ConfigParser()
parser.read("settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]
extras = {
    extra: settings[f"{extra}_requirements"].split() for extra in ("dev", "lab", "llm", "spacy", "study")
}

setup(
    name=settings["lib_name"],
    version=settings["version"],
    description=settings["description"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    keywords=settings["keywords"],
    author=settings["author"],
    license="Apache-2.0",
    packages=find_packages(include=["te_ner", "te_ner.*"]),
    package_data={
        "te_ner.study": ["experiment.ipynb"],
        "te_ner.label": ["page/*"],
        "te_ner.names.matching": ["weights.json"],
    },
    python_requires=">=" + settings["min_python"],
    install_requires=settings["requirements"].split(),
    extras_require=extras | {"dev": [requirement for extra in extras.values() for requirement in extra]},
    entry_points={
        "console_scripts": settings["console_scripts"].split(),
        "nbdev": ["te_ner=te_ner._modidx:d"],
        "spacy_factories": settings["spacy_factories"].split(),
    },
)
