extends "rule.gd"
## No energy comes from nowhere.
##
## 1. A rigid body's kinetic and potential energy may rise only by what its engine can put through
##    its tyres, and by what the things near it lose or can supply, directly or through each other.
##    The rest adds up as its surplus, which must stay below what its springs can hold.
## 2. A heavy neighbour could pay for any speed of a light body. So nothing may gain more speed in a
##    tick than a perfect bounce off its neighbours would give it.

## No tyre pushes a vehicle harder than this, in m/s².
const MAX_TRACTION := 14.0
## Spinning wheels and the engine still drive a vehicle this long after the pedals, in seconds.
const SPIN_DOWN_TIME := 1.0
## What springs can give back, or the way out of an overlap, in J/kg: a rise of 0.5 m.
const MAX_SURPLUS := 5.0
## The engine's contact solver can kick a wedged body, and take that back a tick later. A surplus
## counts once it has lasted this long, in seconds.
const SURPLUS_TIME := 0.03
## Below this, in J/kg, nobody is looked for to pay for it.
const NEGLIGIBLE_SURPLUS := 0.1
## The most that a character's legs or a door's hinge supply, in watts.
const LEG_POWER := 10000.0
const DOOR_POWER := 100000.0
## A ready-made player that sprints and jumps is no faster than this, in m/s.
const PLAYER_SPEED := 11.0
## Gravity, a tyre or the way out of an overlap may add this much speed in a tick, in m/s.
const SPEED_SLACK := 2.0

var _gravity: float = ProjectSettings.get_setting("physics/3d/default_gravity")
## For each thing, as of the last tick: `{energy, speed, top_speed, spare, surplus, pedal_tick}`.
var _accounts := {}
## For each body that has been carried: the last tick on which it was.
var _carried_on := {}


func check():
	var accounts := {}
	for thing in game.things:
		# Hands move a body with no regard to energy.
		if thing.kind == Thing.Kind.BODY and NsCarrier.get_carriers_of(thing.on(0)):
			_carried_on[thing] = game.tick
		accounts[thing] = _account_of(thing)
	for thing in game.things:
		if thing in _accounts and not was_placed(thing):
			_check_speed(thing)
			_check_surplus(thing, accounts)
	_accounts = accounts


func was_placed(thing: Thing, seconds := 0.0) -> bool:
	return super(thing, seconds) or game.tick <= _carried_on.get(thing, -INF) + SETTLING_TICKS


## `spare` is the energy that the thing could have passed on in this tick. It is negative if the
## thing has gained more than it can supply by itself.
func _account_of(thing: Thing) -> Dictionary:
	var node := thing.on(0)
	var energy := _energy_of(thing)
	var last: Dictionary = _accounts.get(thing, {energy = energy, surplus = 0.0, pedal_tick = -INF})
	var has_pedal: bool = node is NsVehicle and (node.throttle > 0.0 or node.brake > 0.0)
	var pedal_tick: float = game.tick if has_pedal else last.pedal_tick
	var power := 0.0
	if thing.kind == Thing.Kind.PLAYER:
		power = LEG_POWER
	elif thing.kind == Thing.Kind.DOOR and thing.top_speed > 0.0:
		power = DOOR_POWER
	elif game.tick - pedal_tick < game.ticks_in(SPIN_DOWN_TIME):
		power = node.mass * MAX_TRACTION * maxf(thing.velocity.length(), 1.0)
	var spare: float = power / Engine.physics_ticks_per_second - (energy - last.energy)
	if thing.kind == Thing.Kind.PLAYER:
		# What a character spends on its own speed is not missing from its push.
		spare = maxf(spare, power / Engine.physics_ticks_per_second)
	elif was_placed(thing):
		spare = maxf(spare, 0.0)
	return {
		energy = energy,
		speed = thing.velocity.length(),
		top_speed = thing.top_speed,
		spare = spare,
		surplus = 0.0 if was_placed(thing) else maxf(last.surplus - spare, 0.0),
		pedal_tick = pedal_tick,
	}


func _energy_of(thing: Thing) -> float:
	var node := thing.on(0)
	if node is KCC:
		return node.mass * thing.velocity.length_squared() / 2.0
	if node is not RigidBody3D:
		return 0.0
	var state := PhysicsServer3D.body_get_direct_state(node.get_rid())
	var spin := state.angular_velocity
	var inverse_inertia := state.inverse_inertia_tensor
	var can_spin := inverse_inertia.determinant() != 0.0
	var spin_energy := spin.dot(inverse_inertia.inverse() * spin) / 2.0 if can_spin else 0.0
	var height := state.transform.origin.y + state.center_of_mass.y
	return (
		node.mass * (state.linear_velocity.length_squared() / 2.0 + _gravity * height) + spin_energy
	)


func _check_surplus(thing: Thing, accounts: Dictionary):
	var account: Dictionary = accounts[thing]
	if thing.on(0) is not RigidBody3D or account.surplus < NEGLIGIBLE_SURPLUS * thing.on(0).mass:
		return
	var neighbours := _chain_from(thing)
	for other in neighbours:
		# What one body loses in a contact can reach the other a tick later.
		var spare_before: float = _accounts[other].spare if other in _accounts else 0.0
		var spare := maxf(accounts[other].spare, 0.0) + maxf(spare_before, 0.0)
		account.surplus = maxf(account.surplus - spare, 0.0)
	var surplus: float = account.surplus / thing.on(0).mass
	if surplus > MAX_SURPLUS:
		var what := "%s has gained %.1f J/kg from nowhere" % [thing.title, surplus]
		fail_after(SURPLUS_TIME, "energy", what, [thing] + neighbours)


## The things near this one, those near them, and so on. A car can push a crate with another car.
func _chain_from(thing: Thing) -> Array:
	var chain := [thing]
	var searched := 0
	while searched < chain.size():
		var near: Array = game.things.filter(chain[searched].is_near)
		chain.append_array(near.filter(func(other): return other not in chain))
		searched += 1
	return chain.slice(1)


func _check_speed(thing: Thing):
	if thing.kind == Thing.Kind.DOOR or thing.is_seated():
		return
	# A body can turn its spin into speed.
	var allowed: float = _accounts[thing].top_speed
	if thing.kind == Thing.Kind.PLAYER:
		allowed = maxf(allowed, PLAYER_SPEED)
	var speed := thing.velocity.length()
	if speed <= allowed + SPEED_SLACK:
		return
	var neighbours: Array = game.things.filter(thing.is_near)
	for other in neighbours:
		allowed += (
			2.0 * maxf(other.top_speed, _accounts[other].top_speed if other in _accounts else 0.0)
		)
	if speed > allowed + SPEED_SLACK:
		var what := (
			"%s went from %.1f to %.1f m/s in a tick" % [thing.title, _accounts[thing].speed, speed]
		)
		fail("speed", what, [thing] + neighbours)
