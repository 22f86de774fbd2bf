extends RefCounted
## The base of the rules. A rule needs no expected value, and is checked after each tick.
##
## To add one, extend this script, list it in `RULES` of `game.gd`, and break it on purpose in
## `test_rules.gd`.

const Thing := preload("../thing.gd")
## After a script has put a thing somewhere, the engine needs this many ticks to catch up.
const SETTLING_TICKS := 3

var game: Node

## For each condition that is failing: the tick on which it began to, and the last on which it did.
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
	var span: Vector2i = _failing.get(key, Vector2i(game.tick, game.tick))
	var began: int = span.x if span.y >= game.tick - 1 else game.tick
	_failing[key] = Vector2i(began, game.tick)
	if game.tick - began >= game.ticks_in(seconds):
		fail(topic, "%s, since tick %d" % [what, began], involved)


## Whether a script has put the thing somewhere, just now or in the last `seconds`.
func was_placed(thing: Thing, seconds := 0.0) -> bool:
	return game.tick <= thing.placed_on + SETTLING_TICKS + game.ticks_in(seconds)
