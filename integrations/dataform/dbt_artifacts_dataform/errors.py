"""The ways in which a conversion falls short, from the widest to the narrowest."""


class ConversionError(Exception):
    """The project as a whole cannot be converted. The message names the fix."""


class NodeError(Exception):
    """One node cannot be converted. The others carry on."""


class Untranslatable(Exception):
    """One piece of Jinja has no JavaScript form, so dbt expands it in place."""
