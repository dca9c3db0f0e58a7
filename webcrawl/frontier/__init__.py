"""The frontier: one contract, two stores, and the policy that sits above both."""
