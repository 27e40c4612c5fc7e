// Makes a page's camera from the saved one, and from how far its reader has moved that.
import oneshade;

// What the page's script holds. Sizes are in pixels.
struct Gesture
{
    float3 pivot;  // How far the point that the camera turns about has been moved, in metres.
    float zoom;  // It shows so many times as much.
    float2 turn;  // In degrees: about the world's vertical, and upward.
    float2 pan;  // Since `pivot` was last read, in heights of the picture.
    float2 window;
    float2 size;  // Of the frame,
    float2 shown;  // and of its top left part, which fills the window.
};

// The camera of what is shown, as Python takes it.
struct View
{
    float4 pose[3];
    float4 lens;  // Its scales and its shifts.
    float3 pivot;
    float skew;
    float2 planes;
};

struct Orbit
{
    float3 low;  // The corners of the scene's box.
    float3 high;
    ConstantBuffer<Camera> saved;
    ConstantBuffer<Gesture> gesture;
    RWStructuredBuffer<Camera> camera;
    RWStructuredBuffer<View> view;
};

ParameterBlock<Orbit> orbit;

float3 turned(float3 v, float3 axis, float degrees)
{
    let turn = normalize(float2(cos(radians(degrees)), sin(radians(degrees))));
    return lerp(axis * dot(axis, v), v, turn.x) + cross(axis, v) * turn.y;
}

// As `clip_planes` and `pack_camera` in view.py, which cannot wait for the device in every frame.
void fit_planes(inout Camera camera)
{
    let depth = camera.depth_of((orbit.low + orbit.high) / 2 - camera.eye);
    let radius = max(0.505 * distance(orbit.low, orbit.high) + 1e-4 * abs(depth), 1e-18);
    camera.far = max(depth + radius, radius);
    camera.near = max(min(depth - radius, camera.far / 2), camera.perspective * 1e-7 * camera.far);
    let map = camera.perspective > 0 ? camera.near * float2(-1, camera.far) : float2(-1, camera.far);
    camera.depth_map = map / (camera.far - camera.near);
}

// How much of the saved picture's width the scene takes, with a margin. A narrower window still shows that much.
float share_of_width(Camera saved)
{
    var widest = 0.0;
    for (int corner = 0; corner < 8; corner++)
    {
        let clip = saved.project(select((int3(1, 2, 4) & corner) != 0, orbit.high, orbit.low) - saved.eye);
        widest = max(widest, abs(clip.x) / max(clip.w, 1e-18));
    }
    return min(1.1 * widest, 1);
}

// Scale the picture about its centre.
void stretch(inout Camera camera, float2 by)
{
    camera.scale *= by;
    camera.shift *= by;
    camera.skew *= by.x;
}

// Turn about the point of the camera's axis that is nearest to the scene's middle. Returns the new `pivot`.
float3 move(inout Camera camera, Gesture gesture)
{
    let ahead = max(camera.depth_of((orbit.low + orbit.high) / 2 - camera.eye), 0.05 * distance(orbit.low, orbit.high));
    let centre = camera.eye - ahead * camera.back;
    camera.back = turned(turned(camera.back, camera.right, -gesture.turn.y), float3(0, 1, 0), gesture.turn.x);
    camera.right = turned(camera.right, float3(0, 1, 0), gesture.turn.x);
    camera.up = cross(camera.back, camera.right);
    let distance = ahead * lerp(1, gesture.zoom, camera.perspective);
    stretch(camera, lerp(1 / gesture.zoom, 1, camera.perspective));
    let pan = gesture.pan * 2 / camera.scale.y * lerp(1, distance, camera.perspective);
    let pivot = gesture.pivot + pan.x * camera.right + pan.y * camera.up;
    let eye = centre + pivot + distance * camera.back;
    camera.position += eye - camera.eye;
    camera.eye = eye;
    fit_planes(camera);
    return pivot;
}

[shader("compute")]
[numthreads(1, 1, 1)]
void compute()
{
    let gesture = orbit.gesture;
    Camera camera = orbit.saved;
    if (any(gesture.window != camera.size))
    {
        let squeeze = camera.size.x / camera.size.y * gesture.window.y / gesture.window.x;
        stretch(camera, float2(squeeze, 1) / max(squeeze * share_of_width(camera), 1));
    }
    // Until it is moved, the camera keeps its own clip planes, and every bit of its pose.
    var pivot = gesture.pivot;
    if (any(pivot != 0) || any(gesture.pan != 0) || any(gesture.turn != 0) || gesture.zoom != 1)
        pivot = move(camera, gesture);

    let aspect = float2(gesture.shown.x / gesture.shown.y, 1);
    let pose = transpose(float4x3(camera.right, camera.up, camera.back, camera.eye));
    let lens = float4(camera.scale * aspect, camera.shift * aspect);
    orbit.view[0] = { { pose[0], pose[1], pose[2] }, lens, pivot, camera.skew * aspect.x, float2(camera.near, camera.far) };

    let part = select(gesture.shown == gesture.size, float2(1), gesture.shown / gesture.size);
    stretch(camera, part);
    camera.shift += (part - 1) * float2(1, -1);
    camera.size = gesture.size;
    orbit.camera[0] = camera;
}
