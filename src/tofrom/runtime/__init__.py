"""The runtime inside a running program: it joins the ABI, the rules, devices and checks."""
