// Gives items their own copies of their meshes' vertices, in the world.
import oneshade.scene.vertex;

struct Bake : IPixelPass
{
    int rows;  // Of a vertex. The first is its position.
    int normal_row;  // Negative if there is none.
    int tangent_row;
    Vectors vertices;
    Integers trees;  // Which transform each vertex takes.
    Vectors transforms;

    float4 shade(Pixel p)
    {
        let index = p.xy.y * ARRAY_WIDTH + p.xy.x;
        let copy = index / rows;
        let row = index % rows;
        let original = TableRows(vertices, copy * rows);
        let own = Vertex(original.numbers(0).xyz, original.numbers(max(normal_row, 0)).xyz, original.numbers(max(tangent_row, 0)));
        let vertex = placed(own, transform_at(transforms, trees[copy]), float3(0));
        if (row == 0 || row == normal_row)
            return float4(row == 0 ? vertex.position : vertex.normal, 0);
        return row == tangent_row ? vertex.tangent : original.numbers(row);
    }
};
