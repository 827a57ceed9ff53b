"""Turns an ExportedProgram into a bundle. `bundle.write` leads through the steps."""
