"""The command line and start-up. Wires core to ui and holds no logic."""
