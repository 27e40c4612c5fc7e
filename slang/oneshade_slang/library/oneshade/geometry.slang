// Beyond a Point: more types of field that tell a material or a mode about the mesh where it is being shaded.
import oneshade.math;
import oneshade.parameters;

// The point, and where its triangle's plane is seen one pixel across and one pixel down. Evaluate a pattern at all
// three to learn its slope, in any pipeline. Where the path tracer aims at a glowing surface, they are the same point.
struct Neighborhood
{
    Point here;
    Point across;
    Point down;

    // The normal in the world, were the surface raised by these heights at the three points, in metres.
    // Mikkelsen 2010, "Bump Mapping Unparametrized Surfaces on the GPU", eq. 4.
    float3 bumped(float3 heights)
    {
        let step = across.position - here.position;
        let duals = float2x3(cross(down.position - here.position, here.normal), cross(here.normal, step));
        let area = dot(step, duals[0]);
        let slope = mul(heights.yz - heights.x, duals) / select(area != 0, area, 1.0);
        return unit(here.normal - slope * float(area != 0));
    }
};

// Between the mesh's own frame and the world. Multiply a position with w = 1, and a vector with w = 0.
struct ObjectFrame
{
    float3x4 to_world;
    float3x4 to_object;

    static ObjectFrame of(float3x4 to_world)
    {
        let axes = transpose(to_world);
        let adjugate = float3x3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
        let volume = dot(axes[0], adjugate[0]);
        let inverse = adjugate / select(volume != 0, volume, 1.0);
        let origin = -mul(inverse, axes[3]);
        return { to_world, float3x4(float4(inverse[0], origin.x), float4(inverse[1], origin.y), float4(inverse[2], origin.z)) };
    }

    float3 normal_to_world(float3 normal) { return unit(mul(normal, to_object).xyz); }
    float3 normal_to_object(float3 normal) { return unit(mul(normal, to_world).xyz); }
};
