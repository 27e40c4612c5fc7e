// The arguments and results of an osh.Function. Each is an array with one element for each call.
//
// A thread makes four calls, so that their words fill whole texels whatever their type.
import oneshade.arrays;

// Names in here cannot clash with the function's own.
namespace function_call
{
    static const int CALLS_PER_THREAD = 4;
    static const int MOST_ARRAYS = 255;

    struct Layout
    {
        int threads;
        // The texel where each argument starts, and how many more lead to the next thread's: 0 if all share it.
        int4 arguments[MOST_ARRAYS];
    };

    struct Arrays
    {
        ConstantBuffer<Layout> layout;
        Texture2D<uint4> arguments;
        RWStructuredBuffer<uint4> results;
    };

    ParameterBlock<Arrays> call_arrays;

    bool has_work(int thread) { return thread < call_arrays.layout.threads; }

    // A thread's four values of `size` words. They move along in turn, since a variable index would be slow.
    struct Queue<let size : int>
    {
        uint words[CALLS_PER_THREAD * size];

        static Queue<size> read(int thread, int argument)
        {
            let place = call_arrays.layout.arguments[argument];
            Queue<size> queue;
            [ForceUnroll]
            for (int i = 0; i < size; i++)
            {
                let texel = call_arrays.arguments.Load(array_texel(place.x + place.y * thread + i));
                queue.words[4 * i] = texel.x;
                queue.words[4 * i + 1] = texel.y;
                queue.words[4 * i + 2] = texel.z;
                queue.words[4 * i + 3] = texel.w;
            }
            return queue;
        }

        // The result follows others of `before` words in all.
        void write(int thread, int before)
        {
            let first = before * call_arrays.layout.threads + size * thread;
            [ForceUnroll]
            for (int i = 0; i < size; i++)
                call_arrays.results[first + i] = uint4(words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]);
        }

        // Drops the first value, which makes room for a last one.
        [mutating]
        void advance()
        {
            [ForceUnroll]
            for (int i = size; i < CALLS_PER_THREAD * size; i++)
                words[i - size] = words[i];
        }

        uint first(int word) { return words[word]; }

        [mutating]
        void set_last(int word, uint bits) { words[(CALLS_PER_THREAD - 1) * size + word] = bits; }
    };
}
