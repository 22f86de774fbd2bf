extends MultiMeshInstance3D
## Lays a strip behind each sliding tyre of the [NsVehicle] above it. The oldest marks are reused.

const CAPACITY := 600
## The least `skid` that leaves a mark.
const THRESHOLD := 0.3
## Slower than this, in m/s, the wheels are not looked at.
const AT_REST := 0.05
const DARKEST := 0.6
## The shortest and the longest piece, in metres. A wheel that went further was teleported.
const SHORTEST := 0.4
const LONGEST := 3.0
## How far above the ground a mark floats, in metres.
const LIFT := 0.015

var _ends: Dictionary[NsVehicleSuspension, Vector3] = {}
var _next := 0

@onready var _vehicle: NsVehicle = get_parent()


func _ready() -> void:
	global_transform = Transform3D.IDENTITY
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.use_colors = true
	multimesh.mesh = PlaneMesh.new()
	multimesh.instance_count = CAPACITY
	multimesh.visible_instance_count = 0


func _physics_process(_delta: float) -> void:
	if _vehicle.linear_velocity.length() < AT_REST:
		return
	for wheel in _vehicle.get_wheels():
		if wheel.skid < THRESHOLD or not wheel.in_contact:
			_ends.erase(wheel)
			continue
		var end := wheel.contact_point + wheel.contact_normal * LIFT
		var start: Vector3 = _ends.get_or_add(wheel, end)
		var length := start.distance_to(end)
		if length >= SHORTEST:
			_ends[wheel] = end
			if length <= LONGEST:
				_lay(wheel, start, end)


func _lay(wheel: NsVehicleSuspension, start: Vector3, end: Vector3) -> void:
	var across := wheel.contact_normal.cross(end - start).normalized() * wheel.wheel_width
	# The plane is two units wide and long.
	var piece := Basis(across / 2.0, wheel.contact_normal, (end - start) / 2.0)
	multimesh.set_instance_transform(_next, Transform3D(piece, (start + end) / 2.0))
	multimesh.set_instance_color(_next, Color(0, 0, 0, DARKEST * minf(wheel.skid, 1.0)))
	multimesh.visible_instance_count = maxi(multimesh.visible_instance_count, _next + 1)
	_next = (_next + 1) % CAPACITY
