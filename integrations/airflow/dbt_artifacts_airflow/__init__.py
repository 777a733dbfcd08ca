"""Airflow DAGs for dbt projects, from YAML."""
