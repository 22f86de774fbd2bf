extends MultiMeshInstance3D
## Lays a strip behind each sliding tyre of one vehicle. The oldest pieces are reused.

## The least `skid` that leaves a mark.
const THRESHOLD := 0.3
const DARKEST := 0.6
## The shortest and the longest piece, in metres. A wheel that went further was teleported.
const SHORTEST := 0.4
const LONGEST := 3.0
## How far above the ground a mark floats, in metres.
const LIFT := 0.015

# Where each wheel's strip ends, by the wheel's instance id.
var _ends: Dictionary[int, Vector3] = {}
var _next := 0


func _init(capacity := 1) -> void:
	name = &"SkidMarks"
	top_level = true
	cast_shadow = SHADOW_CASTING_SETTING_OFF
	physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
	var paint := StandardMaterial3D.new()
	paint.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	paint.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	paint.vertex_color_use_as_albedo = true
	material_override = paint
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.use_colors = true
	multimesh.mesh = PlaneMesh.new()
	multimesh.instance_count = capacity
	multimesh.visible_instance_count = 0


## Follows one wheel for one tick.
func follow(wheel: NsVehicleSuspension) -> void:
	var id := wheel.get_instance_id()
	# A mark stays where it is laid, so ground that can move gets none.
	if wheel.skid < THRESHOLD or not wheel.in_contact or _can_move(wheel.get_contact_body()):
		_ends.erase(id)
		return
	var end := wheel.contact_point + wheel.contact_normal * LIFT
	var start: Vector3 = _ends.get_or_add(id, end)
	var length := start.distance_to(end)
	if length >= SHORTEST:
		_ends[id] = end
		if length <= LONGEST:
			_lay(wheel, start, end)


func _can_move(ground: Object) -> bool:
	return ground is RigidBody3D or ground is AnimatableBody3D


func _lay(wheel: NsVehicleSuspension, start: Vector3, end: Vector3) -> void:
	var across := wheel.contact_normal.cross(end - start).normalized() * wheel.wheel_width
	# The plane is two units wide and long.
	var piece := Basis(across / 2.0, wheel.contact_normal, (end - start) / 2.0)
	var darkness := DARKEST * minf(wheel.skid, 1.0) * minf(wheel.surface_friction, 1.0)
	multimesh.set_instance_transform(_next, Transform3D(piece, (start + end) / 2.0))
	multimesh.set_instance_color(_next, Color(0, 0, 0, darkness))
	multimesh.visible_instance_count = maxi(multimesh.visible_instance_count, _next + 1)
	_next = (_next + 1) % multimesh.instance_count
