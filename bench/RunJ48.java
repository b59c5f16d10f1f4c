import java.io.BufferedReader;
import java.io.FileReader;
import java.util.Arrays;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Usage: version | time TABLE N_TRAINING_ROWS | folds TABLE */
public class RunJ48 {
    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("version")) {
            System.out.println(weka.core.Version.VERSION);
            return;
        }
        Instances table = new Instances(new BufferedReader(new FileReader(arguments[1])));
        table.setClassIndex(table.numAttributes() - 1);
        if (arguments[0].equals("time")) time(table, Integer.parseInt(arguments[2]));
        else folds(table);
    }

    /** Prints the median seconds of buildClassifier, the leaves, and the held-out rows right. */
    static void time(Instances table, int n) throws Exception {
        Instances training = new Instances(table, 0, n);
        Instances warmUp = new Instances(table, 0, Math.min(n, 50_000));
        for (int i = 0; i < 5; i++) fit(warmUp);
        double[] seconds = new double[n > 50_000 ? 1 : 5];
        J48 tree = null;
        for (int i = 0; i < seconds.length; i++) {
            System.gc();
            long start = System.nanoTime();
            tree = fit(training);
            seconds[i] = (System.nanoTime() - start) / 1e9;
        }
        Arrays.sort(seconds);
        int right = right(tree, new Instances(table, n, table.numInstances() - n));
        System.out.println(seconds[seconds.length / 2] + " " + tree.measureNumLeaves() + " " + right);
    }

    /** Prints the rows right over ten folds by row number, and the whole table's leaves. */
    static void folds(Instances table) throws Exception {
        int right = 0;
        for (int fold = 0; fold < 10; fold++) {
            Instances training = new Instances(table, 0), heldOut = new Instances(table, 0);
            for (int i = 0; i < table.numInstances(); i++)
                (i % 10 == fold ? heldOut : training).add(table.instance(i));
            right += right(fit(training), heldOut);
        }
        System.out.println(right + " " + fit(table).measureNumLeaves());
    }

    static J48 fit(Instances rows) throws Exception {
        J48 tree = new J48();
        tree.buildClassifier(rows);
        return tree;
    }

    static int right(J48 tree, Instances rows) throws Exception {
        int right = 0;
        for (int i = 0; i < rows.numInstances(); i++)
            if (tree.classifyInstance(rows.instance(i)) == rows.instance(i).classValue()) right++;
        return right;
    }
}
