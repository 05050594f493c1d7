"""The JSON API, for shops whose pages are built elsewhere or cached whole. A host opts in by including `urls`."""
