extends Node3D
## A stand-in body that walks, climbs, carries, sits and falls over with the [KCC] above it. Delete
## it for your own.

const RAGDOLL := preload("mannequin_ragdoll.tscn")
## The distance that two steps cover, in metres.
const STRIDE := 3.2
## The speed at which the limbs swing furthest, in m/s.
const FULL_SWING_SPEED := 6.0
## How quickly the limbs move towards their pose, per second.
const LIMB_RATE := 18.0
## Poses, as the angles of the two legs and the two arms.
const SITTING: Array[float] = [1.4, 1.4, 0.6, 0.6]
const LEAPING: Array[float] = [0.6, -0.3, -0.7, 1.0]
const SLIDING: Array[float] = [1.2, 1.0, -0.6, -0.6]
## The angle of arms that carry something, and of arms that reach up.
const CARRYING_ANGLE := 1.2
const REACHING_ANGLE := 2.4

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
var _carrier: NsCarrier
# The skeleton of the ragdoll, which exists only while the character is down.
var _ragdoll: Node3D
# The transform that the node has while the character stands.
var _standing_pose: Transform3D

@onready var _limbs: Array[Node3D] = [$LeftLeg, $RightLeg, $LeftArm, $RightArm]


func _ready() -> void:
	var node := get_parent()
	while node and node is not KCC:
		node = node.get_parent()
	_character = node
	_carrier = NsCarrier.of(_character)
	_standing_pose = transform
	set_process(_character != null)
	_update_appearance()


func _process(delta: float) -> void:
	var is_down := _character.movement_mode == KCC.MODE_KNOCKED_DOWN
	if is_down and not _ragdoll and visible and not _character.ragdoll:
		_add_ragdoll()
	elif _ragdoll and not is_down:
		_ragdoll.queue_free()
		_ragdoll = null
	if _ragdoll:
		_follow_ragdoll()
		return

	var speed := _character.get_ground_relative_velocity().length()
	_phase = fmod(_phase + TAU * speed * delta / STRIDE, TAU)
	var angles := _get_pose(sin(_phase) * minf(speed / FULL_SWING_SPEED, 1.0))
	var lag := exp(-LIMB_RATE * delta)
	for index in _limbs.size():
		var limb := _limbs[index]
		limb.quaternion = Quaternion(Vector3.RIGHT, angles[index]).slerp(limb.quaternion, lag)
	var squashed := Vector3(1.0, _character.data.height / _character.height, 1.0)
	transform = _standing_pose.scaled_local(squashed).interpolate_with(transform, lag)


# The angles of the limbs. `swing` goes from -1 to 1 and back with the steps.
func _get_pose(swing: float) -> Array[float]:
	if _character.get_seat():
		return SITTING
	var angles: Array[float] = [swing, -swing, -swing, swing]
	match _character.movement_mode:
		KCC.MODE_CLIMBING, KCC.MODE_MANTLING, KCC.MODE_SWIMMING:
			angles = [0.5 + swing, 0.5 - swing, REACHING_ANGLE - swing, REACHING_ANGLE + swing]
		KCC.MODE_SLIDING:
			angles = SLIDING
		_ when not _character.is_on_floor():
			angles = LEAPING
	if is_instance_valid(_carrier) and _carrier.carried:
		return [angles[0], angles[1], CARRYING_ANGLE, CARRYING_ANGLE]
	return angles


func _add_ragdoll() -> void:
	_ragdoll = RAGDOLL.instantiate()
	_ragdoll.transform = global_transform.orthonormalized()
	add_child(_ragdoll)
	_character.ragdoll = _ragdoll.get_node("Simulator")


# The mannequin has no skin. So each of its parts is put where its bone is.
func _follow_ragdoll() -> void:
	var torso: PhysicalBone3D = _ragdoll.get_node("Simulator/Torso")
	global_transform = torso.get_global_transform_interpolated() * torso.body_offset.inverse()
	for limb in _limbs:
		var bone: PhysicalBone3D = _ragdoll.get_node("Simulator/%s" % limb.name)
		limb.global_basis = bone.get_global_transform_interpolated().basis


func _update_appearance() -> void:
	(($Torso as MeshInstance3D).material_override as StandardMaterial3D).albedo_color = color
	for mesh: MeshInstance3D in find_children("*", "MeshInstance3D"):
		mesh.cast_shadow = (
			GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
			if is_shadow_only
			else GeometryInstance3D.SHADOW_CASTING_SETTING_ON
		)
