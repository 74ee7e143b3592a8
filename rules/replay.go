package rules

// replayRules are reported for recorded calls.
var replayRules = []Rule{}
