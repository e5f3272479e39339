"""What more rows than the pool has would buy. docs/forecast.md has the method."""
