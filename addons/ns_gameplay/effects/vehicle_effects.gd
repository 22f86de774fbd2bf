@icon("../icons/vehicle_effects.svg")
class_name NsVehicleEffects
extends Node3D
## Gives its parent [NsVehicle] sounds, skid marks, dust, and brake and reversing lights.
##
## It only reads the vehicle, so it works on every peer and in a playback. On a dedicated server it
## makes nothing and does nothing. Every ready-made vehicle has one, named "Effects".
## [codeblock]
## extends NsVehicle
##
## @onready var effects: NsVehicleEffects = $Effects
##
## func use_own_sounds() -> void:
##     effects.plays_sounds = false  # The skid marks, the dust and the lights stay.
## [/codeblock]

# gdlint: disable=load-constant-name
const _Dust := preload("dust.gd")
const _SkidMarks := preload("skid_marks.gd")
const _Sounds := preload("sounds.gd")
# The brake lights come on beyond this much of the pedal.
const _MIN_BRAKE := 0.05
const _BRAKE_GLOW := Color(1.0, 0.16, 0.1)

## Whether this process shows or plays anything. It is false on a dedicated server and with no
## window. A node reads it when it becomes ready.
static var is_wanted := not (
	OS.has_feature("dedicated_server") or DisplayServer.get_name() == "headless"
)

@export_group("Sound")
## Plays the engine, the tyres and impacts. The engine is silent while nobody controls the vehicle.
@export var plays_sounds := true
## The number of cylinders, which sets the engine's pitch at given revs.
@export_range(1, 16) var cylinders := 4
## The audio bus that the sounds go to.
@export var bus := &"Master":
	set(value):
		bus = value
		if _sounds:
			_sounds.set_bus(value)
@export_group("Ground")
## How many pieces of skid mark are kept, each about 0.5 m long. The oldest are reused.
@export_range(0, 10000) var max_skid_marks := 600
## Raises dust on a loose [NsSurface], and smoke from a tyre that slides on a hard one.
@export var raises_dust := true
@export_group("Lights")
## The meshes that glow red while the vehicle brakes. A [Light3D] here is shown only then.
@export var brake_lights: Array[VisualInstance3D] = []
## The meshes that glow white in reverse gear. A [Light3D] here is shown only then.
@export var reversing_lights: Array[VisualInstance3D] = []

# Each of these is made when it is first needed.
var _sounds: _Sounds
var _skid_marks: _SkidMarks
var _dust_of_wheels: Dictionary[int, _Dust] = {}
var _glows: Dictionary[Color, StandardMaterial3D] = {}
# Whether the brake lights and the reversing lights are on. It is empty before the first tick.
var _lit: Array[bool] = []

@onready var _vehicle := get_parent() as NsVehicle


func _ready() -> void:
	set_physics_process(is_wanted and _vehicle != null)
	if not _vehicle:
		push_error('NsVehicleEffects "%s": its parent must be an NsVehicle.' % get_path())
	elif is_wanted:
		_vehicle.collided.connect(_on_collided)


func _physics_process(delta: float) -> void:
	var is_driven := _vehicle.controller_peer != NsVehicle.CONTROLLER_NONE
	_update_lights(is_driven)
	var is_parked := not is_driven and _vehicle.linear_velocity.is_zero_approx()
	if is_parked and not (_sounds and _sounds.is_playing()):
		return

	var skid := 0.0
	var looseness := 0.0
	var wheels := _vehicle.get_wheels()
	for wheel in wheels:
		var surface := wheel.get_surface()
		skid = maxf(skid, wheel.skid * minf(wheel.surface_friction, 1.0))
		looseness += float(surface != null and surface.dust_color.a > 0.0) / wheels.size()
		_update_skid_marks(wheel)
		_update_dust(wheel, surface)
	if plays_sounds:
		_get_sounds().follow(_vehicle, cylinders, skid, looseness, delta)
	elif _sounds:
		_sounds.queue_free()
		_sounds = null


func _get_sounds() -> _Sounds:
	if not _sounds:
		_sounds = _Sounds.new()
		_sounds.name = &"Sounds"
		_sounds.set_bus(bus)
		add_child(_sounds, false, INTERNAL_MODE_BACK)
	return _sounds


func _update_skid_marks(wheel: NsVehicleSuspension) -> void:
	if _skid_marks and _skid_marks.multimesh.instance_count != max_skid_marks:
		_skid_marks.free()
		_skid_marks = null
	if not _skid_marks and max_skid_marks > 0 and wheel.skid > 0.0:
		_skid_marks = _SkidMarks.new(max_skid_marks)
		add_child(_skid_marks, false, INTERNAL_MODE_BACK)
	if _skid_marks:
		_skid_marks.follow(wheel)


func _update_dust(wheel: NsVehicleSuspension, surface: NsSurface) -> void:
	var color := _Dust.color_behind(wheel, surface) if raises_dust else Color.TRANSPARENT
	var dust: _Dust = _dust_of_wheels.get(wheel.get_instance_id())
	if color.a > 0.0:
		if not dust:
			dust = _Dust.new()
			_dust_of_wheels[wheel.get_instance_id()] = dust
			add_child(dust, false, INTERNAL_MODE_BACK)
		dust.color = color
		dust.position = to_local(wheel.contact_point + wheel.contact_normal * wheel.wheel_radius)
	if dust:
		dust.emitting = color.a > 0.0


func _update_lights(is_driven: bool) -> void:
	var lit: Array[bool] = [
		is_driven and _vehicle.applied_brake > _MIN_BRAKE, is_driven and _vehicle.gear < 0
	]
	if lit != _lit:
		_lit = lit
		_switch(brake_lights, _BRAKE_GLOW, lit[0])
		_switch(reversing_lights, Color.WHITE, lit[1])


func _switch(lights: Array[VisualInstance3D], color: Color, is_on: bool) -> void:
	if is_on and color not in _glows:
		_glows[color] = StandardMaterial3D.new()
		_glows[color].albedo_color = color
		_glows[color].emission_enabled = true
		_glows[color].emission = color
		_glows[color].emission_energy_multiplier = 3.0
	for light: VisualInstance3D in lights.filter(is_instance_valid):
		if light is GeometryInstance3D:
			(light as GeometryInstance3D).material_overlay = _glows[color] if is_on else null
		else:
			light.visible = is_on


func _on_collided(_body: Node3D, point: Vector3, impulse: Vector3) -> void:
	if plays_sounds and is_inside_tree():
		_get_sounds().play_impact(point, impulse.length() / _vehicle.mass)
