"""Checks servers that were imported from public OpenAPI documents."""
