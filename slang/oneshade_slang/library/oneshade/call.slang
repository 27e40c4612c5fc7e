// The arguments and results of an osh.Function. Each is an array with one element for each call.
import oneshade.arrays;

// Names in here cannot clash with the function's own.
namespace function_call
{
    static const int MOST_ARRAYS = 255;

    struct Layout
    {
        int count;
        // Where each argument starts, and the words from one call's to the next: 0 if all calls share it.
        int4 arguments[MOST_ARRAYS];
    };

    struct Arrays
    {
        ConstantBuffer<Layout> layout;
        Integers words;  // A software driver reads a texel ten times faster than a word of a buffer.
        RWStructuredBuffer<int> results;
    };

    ParameterBlock<Arrays> call_arrays;

    struct Call
    {
        int index;

        bool is_wanted() { return index < call_arrays.layout.count; }

        int read(int argument, int word)
        {
            let place = call_arrays.layout.arguments[argument];
            return call_arrays.words[place.x + place.y * index + word];
        }

        // A result of `size` words, which follows others of `before` words in all.
        void write(int before, int size, int word, int bits)
        {
            call_arrays.results[before * call_arrays.layout.count + size * index + word] = bits;
        }
    };
}
