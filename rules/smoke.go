package rules

// smokeRules are reported by the smoke command.
var smokeRules = []Rule{}
