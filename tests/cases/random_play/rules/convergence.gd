extends "rule.gd"
## The clients' copies follow the server's, and come to rest where it does.
##
## A client shows a thing a little before or after the server's time. So a copy may be as far from
## the server's as that has moved or turned lately, which for a thing at rest is nothing.

## The motion of this many seconds counts.
const MEMORY_TIME := 1.0
## How long a copy may disagree by more than that, in seconds. When a driver gets out on the move,
## the vehicle's copy eases from the present back to the past, which takes over three seconds.
const CATCH_UP_TIME := 4.0
## What is allowed at rest, in metres and in radians.
const REST_DISTANCE := 0.05
const REST_ANGLE := 0.05
## A player who pushes against something is predicted to move it a little, and is corrected all the
## time. So holding an input counts as this much motion, in m/s and in rad/s.
const PUSHING_SPEED := 0.5
const PUSHING_TURN := 0.2

## For each thing: its pose on the server in each of the last ticks, oldest first, as
## `{position, rotation, travelled, turned}`. The last two are running totals.
var _trails := {}


func check():
	if game.towns.size() == 1:
		return
	var trails := {}
	var pushing := _scenes_with_input()
	for thing in game.things:
		trails[thing] = _extended(_trails.get(thing, []), thing.on(0), thing.scene_title in pushing)
		for peer in range(1, game.towns.size()):
			var difference := _difference(thing, peer, trails[thing])
			if difference:
				var what := "on peer %d, %s %s" % [peer, thing.title, difference]
				fail_after(
					CATCH_UP_TIME,
					"peer %d" % peer,
					what,
					[thing] + game.things.filter(thing.is_near)
				)
	_trails = trails


## The titles of the players who hold an input, and of the vehicles that they drive.
func _scenes_with_input() -> Array:
	var titles := []
	for bot in game.bots:
		if bot.pawn() and (bot.direction or bot.throttle or bot.brake):
			titles.append(bot.player.scene_title)
			if bot.vehicle():
				titles.append(
					str(game.towns[bot.player.peer].get_path_to(bot.vehicle()).get_name(0))
				)
	return titles


func _extended(trail: Array, node: Node3D, is_pushing: bool) -> Array:
	var rotation := node.global_basis.get_rotation_quaternion()
	var now := {position = node.global_position, rotation = rotation, travelled = 0.0, turned = 0.0}
	if trail:
		now.travelled = trail[-1].travelled + now.position.distance_to(trail[-1].position)
		now.turned = trail[-1].turned + rotation.angle_to(trail[-1].rotation)
	if is_pushing:
		now.travelled += PUSHING_SPEED / Engine.physics_ticks_per_second
		now.turned += PUSHING_TURN / Engine.physics_ticks_per_second
	trail.append(now)
	if trail.size() > game.ticks_in(MEMORY_TIME):
		trail.pop_front()
	return trail


## In words, or empty if the copy agrees.
func _difference(thing: Thing, peer: int, trail: Array) -> String:
	var copy := thing.on(peer)
	if not copy:
		return "does not exist"
	if thing.kind == Thing.Kind.PLAYER and (copy.get_seat() != null) != thing.is_seated():
		return "disagrees about being in a seat"
	var now: Dictionary = trail[-1]
	var distance := copy.global_position.distance_to(now.position)
	if distance > REST_DISTANCE + now.travelled - trail[0].travelled:
		return "is %.2f m from the server's" % distance
	var angle := copy.global_basis.get_rotation_quaternion().angle_to(now.rotation)
	if angle > REST_ANGLE + now.turned - trail[0].turned:
		return "is turned %.0f° from the server's" % rad_to_deg(angle)
	return ""
