// Tables with a slice for each measured view, and densities over the unit square that are kept that way.
import oneshade;

// Where a value lies among the nodes of a table: past node `first`, by a `share` of the way to the next.
struct Bracket
{
    int first;
    float share;

    // Among the rising numbers of a table.
    static Bracket among(Table1D nodes, float value)
    {
        var first = 0;
        for (int i = 1; i < nodes.size - 1; i++)
            first += int(nodes.load(i).x <= value);
        let low = nodes.load(first).x;
        return { first, nodes.size > 1 ? saturate((value - low) / (nodes.load(first + 1).x - low)) : 0 };
    }

    // Among `count` nodes that are spread evenly from 0 to 1, both included.
    static Bracket even(int count, float value)
    {
        let position = saturate(value) * (count - 1);
        let first = min(int(position), count - 2);
        return { first, position - first };
    }
};

// The coordinates at which to sample a table whose outer texels lie on the edges of the unit square.
float2 on_nodes(float2 place, int2 size) { return (place * float2(size - 1) + 0.5) / float2(size); }

// One view, between those that were measured. Slices run through elevations, then azimuths.
struct View
{
    Bracket elevation;
    Bracket azimuth;
    int elevations;
    bool anisotropic;

    float4 load(Table3D table, int x, int y)
    {
        let slice = azimuth.first * elevations + elevation.first;
        var value = at_azimuth(table, int3(x, y, slice));
        if (anisotropic)
            value = lerp(value, at_azimuth(table, int3(x, y, slice + elevations)), azimuth.share);
        return value;
    }

    float4 at_azimuth(Table3D table, int3 at)
    {
        return lerp(table.load(at), table.load(at + int3(0, 0, int(elevations > 1))), elevation.share);
    }

    // Across a row of nodes, and then between two rows.
    float4 sample(Table3D table, float2 place)
    {
        let x = Bracket.even(table.size.x, place.x);
        let y = Bracket.even(table.size.y, place.y);
        return lerp(between_rows(table, x.first, y), between_rows(table, x.first + 1, y), x.share);
    }

    float4 between_rows(Table3D table, int x, Bracket y)
    {
        return lerp(load(table, x, y.first), load(table, x, y.first + 1), y.share);
    }
};

// The integral up to t of what goes linearly from a at 0 to b at 1.
float linear_integral(float a, float b, float t) { return t * (a + 0.5 * t * (b - a)); }

// Its inverse, in the form that holds when a and b are equal.
float linear_reach(float a, float b, float integral)
{
    return saturate(2 * integral / max(a + sqrt(max(a * a + 2 * integral * (b - a), 0)), 1e-30));
}

// A bilinear density, as a map from uniform numbers to the places that it favours. warps.py fills its table:
// x is the density, y its integral along the row so far, z that over the rows before, and w the whole row's.
struct Warp
{
    Table3D table;
    View view;

    float density(float2 place)
    {
        return view.sample(table, place).x * (table.size.x - 1) * (table.size.y - 1);
    }

    float2 place_of(float2 u)
    {
        var row = 0;
        for (int step = widest_step(table.size.y); step > 0; step >>= 1)
            row += step * int(row + step < table.size.y - 1) * int(view.load(table, 0, row + step).z <= u.y);
        let near = view.load(table, 0, row);
        let far = view.load(table, 0, row + 1);
        let y = Bracket(row, linear_reach(near.w, far.w, u.y - near.z));

        let along = u.x * lerp(near.w, far.w, y.share);
        var column = 0;
        for (int step = widest_step(table.size.x); step > 0; step >>= 1)
        {
            let next = column + step;
            column += step * int(next < table.size.x - 1) * int(view.between_rows(table, next, y).y <= along);
        }
        let left = view.between_rows(table, column, y);
        let share = linear_reach(left.x, view.between_rows(table, column + 1, y).x, along - left.y);
        return float2(column + share, row + y.share) / float2(table.size.xy - 1);
    }

    // The inverse of `place_of`.
    float2 numbers_of(float2 place)
    {
        let x = Bracket.even(table.size.x, place.x);
        let y = Bracket.even(table.size.y, place.y);
        let near = view.load(table, x.first, y.first);
        let far = view.load(table, x.first, y.first + 1);
        let left = lerp(near, far, y.share);
        let along = left.y + linear_integral(left.x, view.between_rows(table, x.first + 1, y).x, x.share);
        return float2(along / max(left.w, 1e-30), near.z + linear_integral(near.w, far.w, y.share));
    }

    // The first step of a binary search through the cells between so many nodes.
    static int widest_step(int nodes) { return 1 << firstbithigh(uint(max(nodes - 2, 1))); }
};
