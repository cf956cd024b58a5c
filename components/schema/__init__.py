"""How fields are declared, read and checked, and the catalog of components."""
