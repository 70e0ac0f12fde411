"""The strategy for sums of tables on adjacent loci: a test for those, and then their exact learning."""
