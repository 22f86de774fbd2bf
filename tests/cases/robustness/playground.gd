extends Node3D
## One of each of the addon's classes, at work. Every signal and hook of theirs comes to `heard`.

## `what` is a class and the name of its signal or hook.
signal heard(what: String, source: Object)

const Barrage := preload("barrage.gd")
const Garage := preload("../vehicle/garage.gd")
## What each hook answers, if not nothing.
const ANSWERS := {
	TYPE_BOOL: "true", TYPE_FLOAT: "1.0", TYPE_DICTIONARY: "{}", TYPE_PACKED_STRING_ARRAY: "[]"
}
const DRONE := """extends Node3D
var thrust := 1.0
func _predicted_tick(delta):
	position.x += thrust * delta
"""
## The ticks that [method act] has something to do on.
const LENGTH := 110

static var scripts := {}

## By class.
var cast := {}

var _bag: RigidBody3D


func _init():
	add_child(Level.ground())
	_add_player()
	_add_lever()
	_add_car()
	_make(&"NsSurfaceProvider", get_child(0))
	_add_drone()
	_add_gate()
	_add_bag()
	for title in Barrage.classes():
		if title not in cast and ClassDB.can_instantiate(title):
			_add_extra(title)


func _ready():
	_enlist(NsNetwork.of(self))
	cast.KCCData = cast.KCC.data


## The objects to use as arguments.
func props() -> Array:
	var titles := [
		&"KCC", &"KCCProcessor", &"NsInteractableActor", &"NsInteractionComponent", &"NsVehicle"
	]
	return [self] + titles.map(func(title): return cast[title]).filter(is_instance_valid)


## Plays one tick of a routine in which everything happens once. Any of the cast may be gone.
func act(tick: int):
	var routine := {
		1: [["KCC", "teleport", Vector3(0, 0, 0.1)], ["NsVehicle", "set", "throttle", 1.0]],
		2: [["NsInteractionComponent", "set", "switch_margin", 0.2]],
		5: [["NsInteractionComponent", "begin_interact"]],
		7: [["NsInteractionComponent", "send_data", 1]],
		12: [["NsInteractionRun", "complete"]],
		15: [["NsPredicted", "emit_once", &"beeped", [1]]],
		20: [["NsInteractionComponent", "end_interact"]],
		22: [["NsInteractionAction", "release", cast.KCC]],
		23: [["KCC", "teleport", Vector3(0, 0, 0.1)]],
		25: [["KCC", "jump"], ["NsVehicleSuspension", "detach_wheel"]],
		27: [["NsVehicleSuspension", "reattach_wheel"], ["NsVehicle", "set", "gear", 2]],
		30: [["NsVehicle", "set", "linear_velocity", Vector3.UP * 4]],
		32: [["NsMechanism", "open"], ["NsCarrier", "pick_up", _bag]],
		34: [["NsCarrier", "drop"], ["NsCarrier", "pick_up", _bag]],
		36: [["NsCarrier", "throw"]],
		60: [["NsMechanism", "close"]],
		80: [["KCC", "knock_down"]],
		82: [["KCC", "get_up"], ["NsPlayback", "emit_signal", &"finished"]],
		90: [["KCC", "teleport", Vector3(-9, 0, 0)]],
		92: [["NsVehicleAI", "set", "process_mode", PROCESS_MODE_INHERIT]],
		93:
		[["NsVehicleAI", "set", "arrival_distance", 50.0], ["NsVehicleAI", "drive_to", Vector3()]],
		95: [["KCC", "set", "height", 2.5]],
		100:
		["KCC", "NsVehicle", "NsInteractionComponent", "NsPredicted"].map(
			func(it): return [it, "set", "controller_peer", -1]
		),
	}
	for step in routine.get(tick, []):
		if is_instance_valid(cast.get(step[0])):
			cast[step[0]].callv(step[1], step.slice(2))
	if is_instance_valid(cast.KCC) and cast.KCC.data.get_hits():
		cast.KCCHit = cast.KCC.data.get_hits()[0]


## The names of all that it can hear.
func callbacks() -> Array:
	var all := []
	for title in Barrage.classes():
		for callback in ClassDB.class_get_signal_list(title, true) + _hooks_of(title):
			all.append("%s.%s" % [title, callback.name])
	return all


func _add_player():
	var kcc: KCC = _make(&"KCC", self)
	kcc.visual = Node3D.new()
	kcc.add_child(kcc.visual)
	kcc.head = Camera3D.new()
	kcc.head.position.y = 1.5
	kcc.visual.add_child(kcc.head)
	kcc.processors.map(_enlist)
	_make(&"NsInteractionComponent", kcc).position.y = 1.5
	_make(&"NsInteractionViewSensor", kcc)
	_make(&"NsInteractionAreaSensor", kcc).add_child(Level.collider(Vector3.ONE * 4))
	add_child(Level.area(Vector3.ONE * 6))
	_make(&"KCCProcessorProvider", get_child(-1)).processors = [_make(&"KCCProcessor")]
	# A ball that is on its way to hit it.
	var ball := Level.crate(1.0, Vector3(2, 1, 0))
	ball.get_child(0).shape.size = Vector3.ONE * 0.2
	ball.gravity_scale = 0.0
	ball.linear_velocity = Vector3.LEFT * 8
	add_child(ball)
	# A low roof, for it to be crushed under.
	add_child(Level.box(Vector3(4, 1, 4), Vector3(-9, 2.5, 0)))


func _add_lever():
	add_child(Level.box(Vector3.ONE / 2, Vector3(0, 1.5, -1.5)))
	var action: NsInteractionAction = _make(
		&"NsInteractionAction", _make(&"NsInteractableActor", get_child(-1))
	)
	action.trigger = NsInteractionAction.TRIGGER_MANUAL
	action.keep_slot = true
	# The seat is deep in a rock, so that a release is refused.
	action.seat = Level.box(Vector3.ONE * 12, Vector3(0, 0, 30))
	add_child(action.seat)
	action.uses = 1
	action.conditions = [_make(&"NsInteractionCondition")]
	cast.NsInteractionComponent.started.connect(_enlist)


func _add_car():
	var car := Garage.on_wheels(_make(&"NsVehicle", self))
	car.position.x = 9.0
	# A stone that is on its way to hit it.
	var stone := Level.crate(1.0, Vector3(12, Garage.HEIGHT, 0))
	stone.get_child(0).shape.size = Vector3.ONE * 0.2
	stone.gravity_scale = 0.0
	stone.linear_velocity = Vector3.LEFT * 8
	add_child(stone)
	_enlist(Garage.wheels(car)[0])
	_enlist(cast.NsVehicleSuspension.tire)
	for property in Barrage.properties_of(&"NsVehicle"):
		if car.get(property.name) is Resource:
			_enlist(car.get(property.name))
	car.aerodynamics = _make(&"NsVehicleAerodynamics")


func _add_drone():
	if &"drone" not in scripts:
		scripts[&"drone"] = GDScript.new()
		scripts[&"drone"].source_code = DRONE
		scripts[&"drone"].reload()
	var drone: Node3D = scripts[&"drone"].new()
	drone.position = Vector3(0, 9, 9)
	add_child(drone)
	var predicted: NsPredicted = _make(&"NsPredicted", drone)
	predicted.state_properties = ["position"]
	predicted.input_properties = ["thrust"]


## A gate, and a heavy crate in its way.
func _add_gate():
	var gate := AnimatableBody3D.new()
	gate.position = Vector3(-20, 0.5, 0)
	gate.add_child(Level.collider(Vector3.ONE))
	add_child(gate)
	add_child(Level.crate(100.0, Vector3(-18.5, 0.5, 0)))
	var mechanism: NsMechanism = _make(&"NsMechanism", gate)
	mechanism.motion = NsMechanism.MOTION_SLIDE
	mechanism.axis = Vector3.RIGHT


func _add_bag():
	_bag = Level.crate(5.0, Vector3(0, 0.5, 2))
	add_child(_bag)
	_make(&"NsCarrier", cast.KCC)


func _add_extra(title: StringName):
	var parent: Node = self
	if title.begins_with("NsVehicle"):
		parent = cast.NsVehicle
	elif title == &"NsNetworkBody":
		parent = get_child(0)
	var extra := _make(title, parent)
	if title.begins_with("KCC") and extra is Resource:
		cast.KCC.processors.append(extra)
	elif extra is NsVehicleAI:
		extra.process_mode = PROCESS_MODE_DISABLED


func _make(title: StringName, parent: Node = null) -> Object:
	var made = ClassDB.instantiate(title)
	if _hooks_of(title):
		made.set_script(_script_of(title))
		made.set_meta(&"playground", weakref(self))
	if made is Node:
		parent.add_child(made)
	_enlist(made)
	return made


func _enlist(object: Object):
	cast[object.get_class()] = object
	for each in ClassDB.class_get_signal_list(object.get_class(), true):
		var what := "%s.%s" % [object.get_class(), each.name]
		if not object.is_connected(each.name, _hear):
			object.connect(each.name, _hear.bind(what, object.get_instance_id()))


func _hear(...arguments):
	for argument in arguments:
		if (
			typeof(argument) == TYPE_OBJECT
			and is_instance_valid(argument)
			and argument is NsInteractionOption
		):
			cast.NsInteractionOption = argument
	heard.emit(arguments[-2], instance_from_id(arguments[-1]))


static func _hooks_of(title: StringName) -> Array:
	var all := ClassDB.class_get_method_list(title, true)
	return all.filter(func(method): return method.flags & METHOD_FLAG_VIRTUAL)


static func _script_of(title: StringName) -> GDScript:
	if title not in scripts:
		var source := "extends %s\n" % title
		for hook in _hooks_of(title):
			var names := ", ".join(range(hook.args.size()).map(func(at): return "a%d" % at))
			var told := [names + ", " if names else "", title, hook.name]
			source += "func %s(%s):\n" % [hook.name, names]
			source += "\tvar playground = get_meta(&'playground').get_ref()\n"
			source += "\tif playground: playground._hear(%s'%s.%s', get_instance_id())\n" % told
			source += "\treturn %s\n" % ANSWERS.get(hook["return"].type, "")
		scripts[title] = GDScript.new()
		scripts[title].source_code = source
		scripts[title].reload()
	return scripts[title]
