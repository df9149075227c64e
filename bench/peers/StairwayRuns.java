import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Makes the searches of a Stairway Plot 2 batch file in one virtual machine, to spare it a start for each. */
public class StairwayRuns {
  public static void main(String[] arguments) throws Exception {
    for (String line : Files.readAllLines(Path.of(arguments[0]))) {
      if (!line.contains("training_testing")) continue;
      String[] words = line.split(" ");
      Object given = Arrays.copyOfRange(words, 5, words.length);
      Class.forName(words[4]).getMethod("main", String[].class).invoke(null, given);
    }
  }
}
