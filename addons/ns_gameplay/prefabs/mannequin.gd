extends Node3D
## A stand-in body that walks, crouches and sits with the [KCC] above it. Delete it for your own.

## The distance that two steps cover, in metres.
const STRIDE := 3.2
## The speed at which the limbs swing furthest, in m/s.
const FULL_SWING_SPEED := 6.0
## How quickly the limbs move towards their pose, per second.
const LIMB_RATE := 18.0
## Poses, as the angles of the two legs and the two arms.
const SITTING: Array[float] = [1.4, 1.4, 0.6, 0.6]
const LEAPING: Array[float] = [0.6, -0.3, -0.7, 1.0]

## The colour of the shirt.
@export var color := Color(0.95, 0.45, 0.15):
	set(value):
		color = value
		if is_node_ready():
			_update_appearance()

## If true, only the shadow is drawn. This is for a first-person player, whose camera is inside.
var is_shadow_only := false:
	set(value):
		is_shadow_only = value
		if is_node_ready():
			_update_appearance()

# How far the walk cycle has got, in radians.
var _phase := 0.0
var _character: KCC

@onready var _limbs: Array[Node3D] = [$LeftLeg, $RightLeg, $LeftArm, $RightArm]


func _ready() -> void:
	var node := get_parent()
	while node and node is not KCC:
		node = node.get_parent()
	_character = node
	set_process(_character != null)
	_update_appearance()


func _process(delta: float) -> void:
	var speed := _character.get_ground_relative_velocity().length()
	_phase = fmod(_phase + TAU * speed * delta / STRIDE, TAU)
	var swing := sin(_phase) * minf(speed / FULL_SWING_SPEED, 1.0)
	var angles: Array[float] = [swing, -swing, -swing, swing]
	if _character.get_seat():
		angles = SITTING
	elif not _character.is_on_floor():
		angles = LEAPING
	var lag := exp(-LIMB_RATE * delta)
	for index in _limbs.size():
		_limbs[index].rotation.x = lerpf(angles[index], _limbs[index].rotation.x, lag)
	scale.y = lerpf(_character.data.height / _character.height, scale.y, lag)


func _update_appearance() -> void:
	(($Torso as MeshInstance3D).material_override as StandardMaterial3D).albedo_color = color
	for mesh: MeshInstance3D in find_children("*", "MeshInstance3D"):
		mesh.cast_shadow = (
			GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
			if is_shadow_only
			else GeometryInstance3D.SHADOW_CASTING_SETTING_ON
		)
