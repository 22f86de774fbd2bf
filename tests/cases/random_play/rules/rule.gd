extends RefCounted
## The base of the rules. A rule needs no expected value, and is checked after each tick.
##
## To add one, extend this script, list it in `RULES` of `game.gd`, and break it on purpose in
## `test_rules.gd`.

const Thing := preload("../thing.gd")
## After a script has put a thing somewhere, the engine needs this many ticks to catch up.
const SETTLING_TICKS := 3

var game: Node

## For each condition that is failing: `{began, what, last}`, with its first tick, how it read then,
## and its latest tick.
var _failing := {}
## Each fault is reported once for each thing, since the ticks after it show the same.
var _reported := {}


func _init(played: Node):
	game = played


## Called after each tick.
func check():
	pass


## Called when the play is over.
func finish():
	pass


## `topic` tells this fault from the rule's others. The first of `involved` is the thing at fault.
func fail(topic: String, what: String, involved: Array):
	var key := [topic, involved.front() if involved else null]
	if key not in _reported:
		_reported[key] = true
		game.add_fault(get_script().resource_path.get_file().get_basename(), what, involved)


## Call this on each tick on which something is wrong that may be so for a moment. It fails once
## that has gone on for `seconds` without a break.
func fail_after(seconds: float, topic: String, what: String, involved: Array):
	var key := [topic, involved[0]]
	if key not in _failing or _failing[key].last < game.tick - 1:
		_failing[key] = {began = game.tick, what = what}
	var span: Dictionary = _failing[key]
	span.last = game.tick
	if game.tick - span.began >= game.ticks_in(seconds):
		var beginning: String = "" if span.what == what else " (then: %s)" % span.what
		fail(topic, "%s, since tick %d%s" % [what, span.began, beginning], involved)


## Whether a script has put the thing somewhere, just now or in the last `seconds`.
func was_placed(thing: Thing, seconds := 0.0) -> bool:
	return game.tick <= thing.placed_on + SETTLING_TICKS + game.ticks_in(seconds)
