"""Converts a dbt project to Dataform."""
