extends "../stage.gd"
## Puts the cart on a path, and gives it a wheel.

var _wheel := NsVehicleStaticWheel.new()


func parent_for(node: Node) -> Node:
	_wheel.mesh = SphereMesh.new()
	node.add_child(_wheel)
	var path: Path3D = add_node("Path3D")
	path.curve = Curve3D.new()
	path.curve.add_point(Vector3.ZERO)
	path.curve.add_point(Vector3.FORWARD * 50.0)
	return path


func check_result(_subject: Object):
	test.check(not _wheel.basis.is_equal_approx(Basis.IDENTITY), "the wheel rolls")
