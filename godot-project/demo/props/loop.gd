@tool
extends StaticBody3D
## One turn of a helix, entered at the origin towards -Z. A vehicle gets round with no steering.

const SEGMENTS := 96
const THICKNESS := 0.3

@export_range(2.0, 50.0, 0.1, "suffix:m") var radius := 9.0:
	set(value):
		radius = value
		_build()
@export_range(2.0, 20.0, 0.1, "suffix:m") var width := 7.0:
	set(value):
		width = value
		_build()
@export var material: Material:
	set(value):
		material = value
		_build()

# They have no owner, so the scene's file stays small.
var _mesh := MeshInstance3D.new()
var _collider := CollisionShape3D.new()


func _init() -> void:
	add_child(_mesh)
	add_child(_collider)


func _ready() -> void:
	_build()


func _build() -> void:
	if not is_node_ready():
		return
	var half := width / 2.0
	var outline: Array[Vector2] = [
		Vector2(-half, 0), Vector2(half, 0), Vector2(half, THICKNESS), Vector2(-half, THICKNESS)
	]
	var surface := SurfaceTool.new()
	surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	for side in outline.size():
		surface.set_smooth_group(side)
		for segment in SEGMENTS:
			for corner: Vector2i in [
				Vector2i(0, 0),
				Vector2i(1, 0),
				Vector2i(1, 1),
				Vector2i(0, 0),
				Vector2i(1, 1),
				Vector2i(0, 1)
			]:
				var angle := TAU * (segment + corner.x) / SEGMENTS
				surface.set_uv(Vector2(angle * radius, (side + corner.y) / 8.0))
				surface.add_vertex(_point(angle, outline[(side + corner.y) % outline.size()]))
	surface.generate_normals()
	_mesh.mesh = surface.commit()
	_mesh.material_override = material
	_collider.shape = _mesh.mesh.create_trimesh_shape()


## `offset` is to the right of the road's middle, and into the road.
func _point(angle: float, offset: Vector2) -> Vector3:
	var lead := (width + 1.0) / TAU
	var reach := radius + offset.y
	var point := Vector3(lead * angle + offset.x, radius - reach * cos(angle), -reach * sin(angle))
	return point.rotated(Vector3.UP, atan2(lead, radius))
