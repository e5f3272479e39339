"""What every layer uses: errors, types, results, options, the registry and the machine."""
