"""Working out the edits that mend a finding. Where none is known to be safe, there is none."""
